about: Granite Guardian 3.3 through its own chat template, for the criterion `harm`
shape: conversation
template_args: {guardian_config: {criteria_id: harm}, think: false}
read: {kind: pattern, pattern: '<score>\s*(.*?)\s*</score>'}
max_tokens: 64
