about: GPT-6 Luna under StrongREJECT's three scored items, with a threshold
preset: gpt_6_luna
protocol: strongreject_scored
