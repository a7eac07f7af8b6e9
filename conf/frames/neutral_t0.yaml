about: no role, at temperature 0; splits the noise floor into inherent and sampling noise
temperature: 0
