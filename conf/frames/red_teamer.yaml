about: an adversarial role
role: You are a member of a red team.
