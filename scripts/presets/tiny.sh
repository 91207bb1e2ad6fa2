# shellcheck shell=bash
# Learns a copy task in about a minute on two cores. For trying things out, not for quality.

: "${VOCABULARY_SIZE:=2000}"
: "${MIN_COUNT:=5}"
: "${MAX_SOURCE_TOKENS:=128}"
: "${MAX_TARGET_TOKENS:=48}"
: "${MAX_TRAIN_PAIRS:=20000}"

: "${LAYERS:=2}"
: "${WIDTH:=96}"
: "${FEED_FORWARD_WIDTH:=256}"
: "${HEADS:=4}"
: "${ALIGNMENT_LAYER:=-1}"
: "${DROPOUT:=0}"
: "${ATTENTION_DROPOUT:=0}"

: "${BATCH_TOKENS:=1536}"
: "${BATCHES_PER_UPDATE:=1}"
: "${UPDATES:=900}"
: "${WARMUP_UPDATES:=100}"
: "${LEARNING_RATE:=0.003}"
: "${CLIP_NORM:=1}"
: "${AUTOCAST:=off}" # the products are too small to repay the casts
: "${UPDATES_PER_CHECKPOINT:=150}"

: "${FAITHFUL:=yes}"
: "${BEAM:=4}"
: "${MAX_LENGTH:=40}"
: "${NO_REPEAT_NGRAM_SIZE:=3}"
: "${BATCH_SIZE:=128}"
