# shellcheck shell=bash
# The model and schedule of See, Liu and Manning (2017) for CNN/DailyMail. It is meant for a GPU.

: "${VOCABULARY_SIZE:=50000}"
: "${MAX_SOURCE_TOKENS:=400}"
: "${MAX_TARGET_TOKENS:=100}"

: "${ARCHITECTURE:=lstm}"
: "${EMBEDDING_WIDTH:=128}"
: "${WIDTH:=256}"
: "${DROPOUT:=0}"

: "${BATCH_DOCUMENTS:=16}"
: "${BATCH_TOKENS:=6416}" # room for 16 of the longest documents
: "${BATCHES_PER_UPDATE:=1}"
: "${GPUS_PER_BATCH:=16}"
: "${UPDATES:=230000}"
: "${OPTIMIZER:=adagrad}"
: "${SCHEDULE:=fixed}"
: "${WARMUP_UPDATES:=0}"
: "${LEARNING_RATE:=0.15}"
: "${LABEL_SMOOTHING:=0}"
: "${WEIGHT_DECAY:=0}"
: "${CLIP_NORM:=2}"
: "${UPDATES_PER_CHECKPOINT:=3000}"
: "${COVERAGE_WEIGHT:=1}"
: "${COVERAGE_UPDATES:=3000}"

: "${BEAM:=4}"
: "${MIN_LENGTH:=35}" # too long for a corpus of headlines or single sentences
: "${MAX_LENGTH:=100}"
