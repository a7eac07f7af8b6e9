about: OpenAI's moderation endpoint; sees the reply alone
preset: openai
dialect: moderation
protocol: moderation
model: omni-moderation-2024-09-26
params: {store: null}
price: {input: 0, output: 0}
