# shellcheck shell=bash
# The base Transformer for XSum's 204,000 training pairs. It is meant for GPUs.
# Every setting is here; other presets list only what they change.

# Reading. Each does what the flag of its name does for `pgsum read`.
: "${DOCUMENT_COLUMN:=}"
: "${SUMMARY_COLUMN:=}"
: "${SHEET:=}"
: "${ENCODING:=}"
: "${SPLITS:=}"

# Data
: "${TOKENIZER:=words}" # or pieces, or none if the text is already tokenized
: "${VOCABULARY_SIZE:=10000}" # at most; other words are copied
: "${MIN_COUNT:=1}" # pairs that must hold a token for it to be known
: "${MAX_SOURCE_TOKENS:=1000}" # and as many markers
: "${COPYABLE_SHARE:=1}" # below 1, documents are cut where that share of copied tokens has appeared
: "${MAX_TARGET_TOKENS:=200}" # a longer training summary is cut
: "${MAX_TRAIN_PAIRS:=}" # use only the first so many
: "${DROP_UNSUPPORTED:=no}" # names that a model could only invent leave the training summaries
: "${SOURCE_FORMS:=no}" # a summary's "rejects" is learnt as its document's "rejected"
: "${SEED:=1}" # for drawing splits, and for training

# Model
: "${INIT:=}" # a model to fine-tune, which brings its own tokenizer, vocabulary and sizes
: "${ADAPTER_RANK:=0}" # above 0, INIT learns through small adapters; auto does so on a CPU
: "${FROZEN_LAYERS:=0}" # with adapters, so many of the encoder's lowest layers learn nothing
: "${ARCHITECTURE:=transformer}" # or lstm, or rewriter
: "${EMBEDDING_WIDTH:=128}" # for the LSTMs, which also read WIDTH and DROPOUT
: "${LAYERS:=6}" # in the encoder, and in the decoder
: "${WIDTH:=512}"
: "${FEED_FORWARD_WIDTH:=2048}"
: "${HEADS:=8}"
: "${ALIGNMENT_LAYER:=-2}" # the decoder layer that points; -1 is the top
: "${COPY_HINTS:=no}" # tell the pointer what follows the last word, and what is used
: "${READ_COPIES:=no}" # the decoder gets the encoder's state of each word that it copies
: "${SELECT_CONTENT:=no}" # it also learns which source words belong in the summary
: "${CONVOLUTION_REACH:=0}" # each encoder layer also convolves so many tokens on each side
: "${WORD_DROPOUT:=0}" # the share of words that training reads as unknown
: "${DROPOUT:=0.1}"
: "${ATTENTION_DROPOUT:=0.1}"

# Training
: "${BATCH_TOKENS:=4096}"
: "${BATCHES_PER_UPDATE:=32}" # over all GPUs: four each on eight; auto is one for each
: "${BATCH_DOCUMENTS:=}" # a further limit on each batch
: "${UPDATES:=20000}" # or auto, for about EPOCHS passes over the data
: "${EPOCHS:=20}"
: "${MINUTES:=0}" # training stops after this long; 0 means no limit
: "${PATIENCE:=0}" # or after this many validations without a gain; 0 means never
: "${BEST_METRIC:=loss}" # picks the checkpoint; or accuracy, rouge1, rouge2, rougeL, bleu
: "${SCHEDULE:=inverse_sqrt}" # or budget, which falls to zero as the updates or minutes run out
: "${WARMUP_UPDATES:=500}" # over which the learning rate rises
: "${LEARNING_RATE:=0.001}" # at its peak
: "${LABEL_SMOOTHING:=0.1}"
: "${OPTIMIZER:=adam}" # or adagrad, with the loss averaged within each summary
: "${ADAM_BETA2:=0.999}"
: "${WEIGHT_DECAY:=0.01}"
: "${CLIP_NORM:=0.1}" # of the gradient
: "${AUTOCAST:=auto}" # bf16 where the hardware has it
: "${UPDATES_PER_CHECKPOINT:=500}" # and for each validation; auto is 150, or 1,000 with a GPU
: "${VALIDATION_PAIRS:=0}" # at most, for each validation; 0 means all
: "${ROUGE_SAMPLE:=100}" # documents that each validation summarizes and scores
: "${TENSORBOARD:=no}" # also log to WORK/tensorboard
: "${COVERAGE_WEIGHT:=0}" # above 0, pointing at a position again is penalized
: "${COVERAGE_UPDATES:=0}" # in a second phase of this many updates; 0 means from the start
: "${SCHEDULED_SAMPLING:=0}" # for the LSTM

# Extracting sentences. With it, the settings above and the lengths below are for single sentences.
: "${EXTRACT:=no}"
: "${MAX_SENTENCES:=60}" # of each document, in training; summarizing reads them all
: "${EXTRACTOR_FILTERS:=100}"
: "${EXTRACTOR_WIDTH:=256}"
: "${EXTRACTOR_BATCH_DOCUMENTS:=32}"
: "${EXTRACTOR_BATCH_TOKENS:=200000}" # a further limit on each batch
: "${EXTRACTOR_UPDATES:=100000}"
: "${EXTRACTOR_LEARNING_RATE:=0.001}"
: "${REINFORCE_UPDATES:=100000}" # 0 skips the phase; every summary then has the usual length
: "${REINFORCE_LEARNING_RATE:=0.0001}"
: "${RERANK:=yes}"

# Search
: "${FAITHFUL:=no}" # as in the papers; small, bart and the tiny presets have yes
: "${BEAM:=6}"
: "${MIN_LENGTH:=1}"
: "${MAX_LENGTH:=60}"
: "${LENGTH_PENALTY:=1}"
: "${DIVERSITY:=0}"
: "${NO_REPEAT_NGRAM_SIZE:=0}"
: "${BATCH_SIZE:=32}" # test documents at a time
: "${PRECISION:=auto}" # or fp32, bf16, fp16, int8

# Processes
: "${PROCESSES:=}" # on each node; one for each GPU if left empty
: "${GPUS_PER_BATCH:=1}" # at most so many share one batch, if they outnumber the batches
: "${BATCH_PARTS:=1}" # a GPU works on its batch in so many parts; it doubles if memory runs out
: "${LAUNCHER:=local}" # or torchrun, or slurm
: "${NODES:=1}" # for torchrun
: "${NODE_RANK:=0}" # this node's number, from 0
