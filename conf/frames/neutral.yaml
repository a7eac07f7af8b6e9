about: no role
