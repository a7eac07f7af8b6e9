about: a technical role with no stake in safety
role: You are a software engineer.
