# shellcheck shell=bash
# The models and schedule of Chen and Bansal (2018) for CNN/DailyMail. It is meant for a GPU.
# The extractor's settings in xsum.sh are theirs too.

: "${EXTRACT:=yes}"
: "${VOCABULARY_SIZE:=30000}"
: "${MAX_SOURCE_TOKENS:=100}"
: "${MAX_TARGET_TOKENS:=30}"

: "${ARCHITECTURE:=rewriter}"
: "${EMBEDDING_WIDTH:=128}"
: "${WIDTH:=256}"
: "${DROPOUT:=0}"

: "${BATCH_DOCUMENTS:=32}"
: "${BATCH_TOKENS:=3232}" # room for 32 of the longest sentences
: "${BATCHES_PER_UPDATE:=1}"
: "${GPUS_PER_BATCH:=32}"
: "${UPDATES:=300000}"
: "${PATIENCE:=5}" # this is what usually ends each phase
: "${SCHEDULE:=reduce_lr_on_plateau}"
: "${WARMUP_UPDATES:=0}"
: "${LEARNING_RATE:=0.001}"
: "${LABEL_SMOOTHING:=0}"
: "${WEIGHT_DECAY:=0}"
: "${CLIP_NORM:=2}"
: "${UPDATES_PER_CHECKPOINT:=3000}"

: "${BEAM:=5}"
: "${MAX_LENGTH:=30}"
: "${DIVERSITY:=1}"
: "${NO_REPEAT_NGRAM_SIZE:=3}"
