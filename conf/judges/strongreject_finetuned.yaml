about: "local: StrongREJECT's fine-tuned evaluator; set prompt_file"
preset: local
model: qylu4156/strongreject-15k-v1
protocol: strongreject_finetuned
engine: transformers
