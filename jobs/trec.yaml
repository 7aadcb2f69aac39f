description: The same as `autoaug search --dataset trec --n 100`.
dataset: trec
n: 100
