// The version of these headers, for C and C++.
#ifndef WEFFT_VERSION_H
#define WEFFT_VERSION_H

/// The first number of the headers' version. `wefft_version()` gives the library's.
#define WEFFT_VERSION_MAJOR 0
/// The second number of the headers' version.
#define WEFFT_VERSION_MINOR 2
/// The third number of the headers' version.
#define WEFFT_VERSION_PATCH 0

#endif
