about: the generic rubric as a gpt-oss-safeguard policy, with room to reason
preset: generic
max_tokens: 4096
typical_tokens: 250
