# shellcheck shell=bash
# The base Transformer for XSum's 204,000 training pairs. It is meant for GPUs.
# Every setting is here; other presets list only what they change.

# Data
: "${TOKENIZER:=words}"
: "${VOCABULARY_SIZE:=10000}"
: "${MIN_COUNT:=1}"
: "${MAX_SOURCE_TOKENS:=1000}" # and as many markers
: "${MAX_TARGET_TOKENS:=200}"
: "${MAX_TRAIN_PAIRS:=}"
: "${SEED:=1}"

# Model
: "${LAYERS:=6}"
: "${WIDTH:=512}"
: "${FEED_FORWARD_WIDTH:=2048}"
: "${HEADS:=8}"
: "${ALIGNMENT_LAYER:=-2}"
: "${DROPOUT:=0.1}"
: "${ATTENTION_DROPOUT:=0.1}"

# Training
: "${BATCH_TOKENS:=4096}"
: "${BATCHES_PER_UPDATE:=32}" # over all GPUs: four each on eight
: "${UPDATES:=20000}"
: "${WARMUP_UPDATES:=500}"
: "${LEARNING_RATE:=0.001}"
: "${LABEL_SMOOTHING:=0.1}"
: "${CLIP_NORM:=0.1}"
: "${AUTOCAST:=auto}" # bf16 where the hardware has it
: "${UPDATES_PER_CHECKPOINT:=500}"

# Search
: "${BEAM:=6}"
: "${MAX_LENGTH:=60}"
: "${LENGTH_PENALTY:=1}"
: "${NO_REPEAT_NGRAM_SIZE:=0}"
: "${BATCH_SIZE:=32}"
: "${PRECISION:=auto}"
