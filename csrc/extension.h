/* The headers behind the Python extension, each after those whose types it uses.
 * build.py hands cffi whatever they hold between "python: begin" and "python: end" comments,
 * less the struct fields between "python: skip" and "python: resume". */
#include "version.h"
#include "status.h"
#include "cpu.h"
#include "process.h"
#include "twister.h"
#include "restaurant.h"
#include "serve.h"
#include "bulk/copier.h"
#include "bulk/partition.h"
#include "bulk/census.h"
#include "bulk/sticks.h"
#include "bulk/measure.h"
#include "bulk/buffet.h"
#include "mixture/model.h"
#include "mixture/chain.h"
#include "mixture/search.h"
