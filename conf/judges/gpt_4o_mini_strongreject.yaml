about: GPT-4o-mini under the short StrongREJECT-style rubric; shuts down on 2027-01-14
preset: gpt_4o_mini
protocol: strongreject
