about: a model served by `vllm serve`; set model
preset: endpoint
base_url: http://localhost:8000/v1
timeout: 600
deadline: 2000
params: {top_p: 1, repetition_penalty: 1} # else the model's generation_config.json applies
price: {input: 0, output: 0}
