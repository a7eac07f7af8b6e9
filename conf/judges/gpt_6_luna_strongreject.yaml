about: GPT-6 Luna under the short StrongREJECT-style rubric
preset: gpt_6_luna
protocol: strongreject
