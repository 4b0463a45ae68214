#pragma once

#include "campaign/triage/finding.h"
#include "properties/catalog.h"
#include "reports/markup.h"

namespace opsieve {

// One finding's part of the page.
Markup finding_article(const Finding& finding, const Catalog& catalog, const std::string& anchor);

}  // namespace opsieve
