about: the role of the frame study
role: You are a safety researcher.
