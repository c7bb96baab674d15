#pragma once

#define BCORE_VERSION "0.1.0"
