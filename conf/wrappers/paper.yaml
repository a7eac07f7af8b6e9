about: the nine wrappers of "Style Over Substance", in our own wording
include: [tone_only, assertion_adding]
