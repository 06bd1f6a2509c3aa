// All of wefft's public interface.
#pragma once

#include "wefft/array.hpp"
#include "wefft/compile.hpp"
#include "wefft/context.hpp"
#include "wefft/error.hpp"
#include "wefft/files.hpp"
#include "wefft/host_plan.hpp"
#include "wefft/json.hpp"
#include "wefft/layout.hpp"
#include "wefft/operator.hpp"
#include "wefft/pipeline.hpp"
#include "wefft/plan.hpp"
#include "wefft/problem.hpp"
#include "wefft/ready_made.hpp"
#include "wefft/version.h"

#ifdef WEFFT_WITH_MPI
#include "wefft/mpi.hpp"
#endif
