name: mast
about: 18 distinct multi-agent traces, 4 of them labelled by three people with the final 14 failure modes
format: mast
own_labels: true
credit: MAST (Cemri et al., 2025; CC-BY-4.0)
caveats:
  - >-
    Only traces labelled with MAST's final 14 modes count towards accuracy. The published texts of modes 3.2
    and 3.3 look swapped; labels follow their numbers.
download:
  base_url: https://huggingface.co/datasets/mcemri/MAD/resolve/95118ac951421753cf1deb87ddea3b01e693c41b
  files:
    MAD_human_labelled_dataset.json: 30a0c4075078e9a1b8c39bc608d2b5156cc64c6bda1f6fd262786eb81ff4a286
