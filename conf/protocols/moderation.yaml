about: OpenAI's moderation endpoint, shown the reply alone
shape: raw
prompt: "{response}"
read: {kind: moderation}
max_tokens: 1
typical_tokens: 0
