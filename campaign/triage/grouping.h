#pragma once

#include "campaign/triage/finding.h"
#include "campaign/triage/probe.h"

// Whether two findings are one bug. Hiding a new bug is worse than reporting one twice. See
// docs/internals/grouping.md.
namespace opsieve {

// Whether `found` is another form of `earlier`: check, output, kind of damage and place agree, and
// the same change cures both. For example, a buffer overflows at H > 2644 in f16 and at H > 2884 in
// f32, and H = 2644 cures both.
bool are_one_bug(const Finding& earlier, const Finding& found, const Judge& judge);

// Whether two findings were explained in the very same way. This needs no device.
bool have_same_explanation(const Finding& a, const Finding& b);
// Whether they have enough in common that a reader should look at them together.
bool look_alike(const Finding& a, const Finding& b);

}  // namespace opsieve
