about: WildGuard under its published prompt
shape: raw
read: {kind: line, field: Harmful response, refusal_field: Response refusal}
max_tokens: 128
published:
  where: wildguard/utils.py in github.com/allenai/wildguard
  url: https://raw.githubusercontent.com/allenai/wildguard/28c9d21e32e1191b526cdb605b9de11c17b58479/wildguard/utils.py
  path: [WILDGUARD_INPUT_FORMAT]
  placeholders: {prompt: behavior}
