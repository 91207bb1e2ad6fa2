# shellcheck shell=bash
# Fine-tunes a pretrained English model and gives it a pointer.

: "${INIT:=facebook/bart-base}"
: "${MAX_SOURCE_TOKENS:=1000}"
: "${COPYABLE_SHARE:=0.9}"
: "${DROP_UNSUPPORTED:=yes}"
: "${MAX_TARGET_TOKENS:=128}"

: "${ADAPTER_RANK:=auto}"
: "${FROZEN_LAYERS:=4}"
: "${DROPOUT:=0}"
: "${ATTENTION_DROPOUT:=0}"

: "${BATCH_TOKENS:=1536}"
: "${BATCHES_PER_UPDATE:=auto}"
: "${UPDATES:=auto}"
: "${EPOCHS:=3}"
: "${MINUTES:=10}"
: "${SCHEDULE:=budget}"
: "${WARMUP_UPDATES:=30}"
: "${LEARNING_RATE:=0.00015}"
: "${ADAM_BETA2:=0.98}"
: "${CLIP_NORM:=1}"
: "${UPDATES_PER_CHECKPOINT:=auto}"
: "${VALIDATION_PAIRS:=200}"
: "${ROUGE_SAMPLE:=24}"

: "${FAITHFUL:=yes}"
: "${BEAM:=4}"
: "${MAX_LENGTH:=128}"
: "${NO_REPEAT_NGRAM_SIZE:=3}"
: "${BATCH_SIZE:=128}"
