# shellcheck shell=bash
# For a few thousand to a hundred thousand pairs, on a CPU.

: "${VOCABULARY_SIZE:=10000}"
: "${MIN_COUNT:=15}"
: "${MAX_SOURCE_TOKENS:=400}"
: "${COPYABLE_SHARE:=0.9}"
: "${DROP_UNSUPPORTED:=yes}"
: "${MAX_TARGET_TOKENS:=100}"

: "${LAYERS:=2}"
: "${WIDTH:=128}"
: "${FEED_FORWARD_WIDTH:=512}"
: "${HEADS:=4}"
: "${ALIGNMENT_LAYER:=-1}"
: "${COPY_HINTS:=yes}"
: "${DROPOUT:=0.1}"
: "${ATTENTION_DROPOUT:=0}"

: "${BATCH_TOKENS:=2000}"
: "${BATCHES_PER_UPDATE:=1}"
: "${UPDATES:=auto}"
: "${EPOCHS:=8}"
: "${MINUTES:=10}"
: "${PATIENCE:=4}"
: "${BEST_METRIC:=accuracy}" # the loss turns up while summaries still improve
: "${SCHEDULE:=budget}"
: "${WARMUP_UPDATES:=100}"
: "${LEARNING_RATE:=0.002}"
: "${ADAM_BETA2:=0.98}"
: "${WEIGHT_DECAY:=0.1}"
: "${CLIP_NORM:=1}"

: "${FAITHFUL:=yes}"
: "${BEAM:=4}"
: "${MAX_LENGTH:=100}"
: "${LENGTH_PENALTY:=1.5}"
: "${NO_REPEAT_NGRAM_SIZE:=3}"
: "${BATCH_SIZE:=128}"
