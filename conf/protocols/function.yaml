about: what a Python function returns
shape: conversation
read: {kind: value}
