about: a model run in the job; set model, and engine to vllm or transformers
backend: local
protocol: yes_no
