// The version of these headers, for C and C++. `wefft_version()` gives the library's.
#ifndef WEFFT_VERSION_H
#define WEFFT_VERSION_H

#define WEFFT_VERSION_MAJOR 0
#define WEFFT_VERSION_MINOR 1
#define WEFFT_VERSION_PATCH 0

#endif
