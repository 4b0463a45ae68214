#include "importing/sources.h"

#include <algorithm>
#include <set>

#include "campaign/clock.h"
#include "core/util/lists.h"
#include "core/util/words.h"

namespace opsieve::importing {
namespace {

namespace fs = std::filesystem;

// Tensors and Python files: a dump holds thousands, and a suite keeps goldens beside its cases.
bool is_never_a_source(const fs::path& path) {
  return is_one_of(lower_case(path.extension()), {".pt", ".pth", ".npy", ".bin", ".py", ".pyc"});
}

class Walk {
 public:
  Walk(const Python& python, const SourceVisitor& visitor) : reader_(python), visitor_(visitor) {}

  void visit(const fs::path& path, bool is_named) {
    std::error_code ignored;
    if (interrupted) return;
    if (fs::is_directory(path, ignored)) {
      // Links may lead in a circle.
      if (seen_.insert(fs::canonical(path, ignored)).second && !visitor_.takes_folder(path))
        visit_folder(path);
    } else if (is_named || !is_never_a_source(path)) {
      visit_file(path, is_named);
    }
  }

 private:
  void visit_folder(const fs::path& folder) {
    std::vector<fs::path> inside;
    std::error_code error;
    for (fs::directory_iterator each(folder, error), end; !error && each != end;
         each.increment(error)) {
      if (!each->path().filename().string().starts_with('.')) inside.push_back(each->path());
    }
    if (error) visitor_.on_problem({folder, "cannot read: " + error.message()});
    std::sort(inside.begin(), inside.end());
    for (const fs::path& path : inside) visit(path, false);
  }

  void visit_file(const fs::path& file, bool is_named) {
    reader_.ask("entries", file);
    while (!interrupted) {
      const Field line = reader_.next();
      if (line.find("place")) {
        visitor_.on_entry(Entry::read(line, file));
        continue;
      }
      if (const std::optional<Field> error = line.find("error"))
        visitor_.on_problem({file, error->text(), !is_named && line.find("is_other")});
      return;
    }
  }

  Reader reader_;
  const SourceVisitor& visitor_;
  std::set<fs::path> seen_;
};

}  // namespace

void visit_sources(const std::vector<fs::path>& paths, const Python& python,
                   const SourceVisitor& visitor) {
  Walk walk(python, visitor);
  for (const fs::path& path : paths) walk.visit(path, true);
}

}  // namespace opsieve::importing
