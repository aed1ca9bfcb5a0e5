/* The headers behind the Python extension, each after those whose types it uses.
 * build.py hands cffi whatever they hold between "python: begin" and "python: end" comments. */
#include "version.h"
#include "status.h"
#include "cpu.h"
#include "process.h"
#include "twister.h"
