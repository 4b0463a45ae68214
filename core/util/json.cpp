#include "core/util/json.h"

#include <unistd.h>

#include <cmath>
#include <cstring>
#include <filesystem>
#include <limits>
#include <nlohmann/json.hpp>

#include "core/util/error.h"
#include "core/util/lists.h"
#include "core/util/words.h"

namespace opsieve {
namespace {

using Node = nlohmann::ordered_json;

constexpr size_t kMaxDepth = 32;
constexpr size_t kMaxKeys = 256;
constexpr size_t kLineWidth = 100;

std::string dump(const Node& node,
                 Node::error_handler_t if_not_utf8 = Node::error_handler_t::replace) {
  return node.dump(-1, ' ', false, if_not_utf8);
}

std::string brief(std::string text, size_t limit = 40) {
  return text.size() <= limit ? text : text.erase(limit) + "...";
}

// Reads the text once before the document is built, to say in which field it goes wrong.
class Scout final : public Node::json_sax_t {
 public:
  explicit Scout(std::string_view text) : text_(text) {}

  bool null() override { return advance(); }
  bool boolean(bool) override { return advance(); }
  bool number_integer(number_integer_t) override { return advance(); }
  bool number_unsigned(number_unsigned_t) override { return advance(); }
  bool number_float(number_float_t, const string_t&) override { return advance(); }
  bool string(string_t&) override { return advance(); }
  bool binary(binary_t&) override { return advance(); }
  bool start_object(size_t) override { return enter(false); }
  bool start_array(size_t) override { return enter(true); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& name) override {
    std::vector<std::string>& keys = levels_.back().keys;
    const bool repeated = contains(keys, name);
    keys.push_back(name);
    if (repeated) fail("is given twice");
    if (keys.size() > kMaxKeys) fail(fmt::format("is past the limit of {} keys", kMaxKeys));
    return true;
  }

  // `position` counts the bytes that were read. The end of the text counts as one.
  bool parse_error(size_t position, const std::string&, const Node::exception& error) override {
    if (text_.find_first_not_of(" \t\r\n\ufeff") == std::string_view::npos) fail("is empty");
    if (position > text_.size()) fail("the file ends too soon");
    const std::string_view before = text_.substr(0, position - 1);
    const std::string_view rest = text_.substr(before.size());
    if (before.ends_with('-') && rest.starts_with("Inf"))
      fail(R"(is not JSON, which has no -Infinity: write "-inf")");
    if (rest.starts_with("NaN") || rest.starts_with("Inf") || rest.starts_with("None"))
      fail(
          R"(is not JSON, which has no NaN, Infinity or None: write "nan", "inf", "-inf" or null)");
    if (rest.starts_with('`')) fail("is in a code fence: remove the ```");
    if (is_one_of(rest[0], {']', '}'}) &&
        before.substr(0, before.find_last_not_of(" \t\r\n") + 1).ends_with(','))
      fail(fmt::format("is not JSON: a comma has nothing after it, in line {}",
                       std::ranges::count(before, '\n') + 1));
    if (dump(text_) != dump(text_, Node::error_handler_t::ignore))
      fail("is not UTF-8: save it as that");
    // The library's message follows its own name for the error, in brackets.
    const std::string message = error.what();
    fail("is not JSON: " + brief(message.substr(message.find(']') + 2), 200));
  }

 private:
  struct Level {
    bool is_list;
    size_t index = 0;
    std::vector<std::string> keys;
  };

  bool advance() {
    if (!levels_.empty()) ++levels_.back().index;
    return true;
  }

  bool enter(bool is_list) {
    if (levels_.size() == kMaxDepth) fail(fmt::format("is nested more than {} deep", kMaxDepth));
    levels_.push_back({is_list});
    return true;
  }

  bool leave() {
    levels_.pop_back();
    return advance();
  }

  [[noreturn]] void fail(std::string_view cause) const {
    std::string path;
    for (const Level& level : levels_) {
      if (level.is_list) {
        path += fmt::format("[{}]", level.index);
      } else if (!level.keys.empty()) {
        path += (path.empty() ? "" : ".") + brief(level.keys.back());
      }
    }
    throw InputError("{}{}{}", path, path.empty() ? "" : ": ", cause);
  }

  std::string_view text_;
  std::vector<Level> levels_;
};

// Windows PowerShell and Notepad save UTF-16, after a byte-order mark.
std::string from_utf16(std::string_view text) {
  std::u16string units(text.size() / 2, 0);
  std::memcpy(units.data(), text.data(), 2 * units.size());
  if (units[0] != u'\ufeff') ::swab(text.data(), units.data(), 2 * units.size());
  try {
    // C++20 has no other conversion that is not deprecated.
    return std::filesystem::path(units).string();
  } catch (const std::system_error&) {
    throw InputError("is not valid UTF-16: save it as UTF-8");
  }
}

std::string one_line(const Node& node) {
  if (!node.is_structured()) return dump(node);
  std::vector<std::string> parts;
  for (const auto& item : node.items()) {
    parts.push_back((node.is_object() ? dump(item.key()) + ": " : "") + one_line(item.value()));
  }
  return node.is_object() ? "{" + join(parts, ", ") + "}" : "[" + join(parts, ", ") + "]";
}

void write(const Node& node, size_t indent, std::string& out) {
  const auto column = [&] { return out.size() - (out.rfind('\n') + 1); };
  const std::string line = one_line(node);
  if (!node.is_structured() || node.empty() ||
      (indent > 0 && column() + line.size() < kLineWidth)) {
    out += line;
    return;
  }
  out += node.is_object() ? '{' : '[';
  bool first = true;
  for (const auto& item : node.items()) {
    if (!first) out += ',';
    const bool flows = !first && node.is_array() && item.value().is_number() &&
                       column() + dump(item.value()).size() + 2 < kLineWidth;
    out += flows ? " " : "\n" + std::string(indent + 2, ' ');
    if (node.is_object()) out += dump(item.key()) + ": ";
    write(item.value(), indent + 2, out);
    first = false;
  }
  out += "\n" + std::string(indent, ' ') + (node.is_object() ? '}' : ']');
}

Node node_of(const Value& value) {
  if (const auto* truth = std::get_if<bool>(&value)) return *truth;
  if (const auto* whole = std::get_if<int64_t>(&value)) return *whole;
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* list = std::get_if<Integers>(&value)) return *list;
  if (const auto* real = std::get_if<double>(&value)) {
    if (!std::isfinite(*real)) return format_number(DType::f64, *real);
    // "-0" would be read back as the integer 0.
    const bool is_whole = *real == std::floor(*real) && std::abs(*real) < 0x1p53 &&
                          !(*real == 0 && std::signbit(*real));
    return is_whole ? Node(static_cast<int64_t>(*real)) : Node(*real);
  }
  return nullptr;
}

}  // namespace

Field::Field(std::shared_ptr<const Node> node, std::string path)
    : node_(std::move(node)), path_(std::move(path)) {}

Field Field::parse(std::string_view text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) return parse(from_utf16(text));
  Scout scout(text);
  Node::sax_parse(text, &scout, Node::input_format_t::json, true, true);
  return {std::make_shared<const Node>(Node::parse(text, nullptr, true, true)), ""};
}

Field Field::child(const Node& node, std::string_view step) const {
  const bool dotted = !path_.empty() && !step.starts_with('[');
  return {{node_, &node}, path_ + (dotted ? "." : "") + brief(std::string(step))};
}

void Field::fail(std::string_view cause) const {
  throw InputError("{}{}{}", path_, path_.empty() ? "" : ": ", cause);
}

void Field::require(bool holds, std::string_view description) const {
  if (!holds) fail(fmt::format("must be {}, not {}", description, brief(dump(*node_))));
}

bool Field::is_list() const { return node_->is_array(); }
bool Field::is_text() const { return node_->is_string(); }

void Field::allow_only(const std::vector<std::string_view>& keys) const {
  for (const auto& [key, member] : members()) {
    if (!contains(keys, key))
      member.fail(fmt::format("is not known here{}; the fields are {}", did_you_mean(key, keys),
                              join(keys, ", ")));
  }
}

Field Field::at(std::string_view key) const {
  if (std::optional<Field> found = find(key)) return *found;
  child(*node_, key).fail("is missing");
}

std::optional<Field> Field::find(std::string_view key) const {
  require(node_->is_object(), "an object");
  const auto found = node_->find(key);
  return found == node_->end() ? std::nullopt : std::optional(child(*found, key));
}

Named<Field> Field::members() const {
  require(node_->is_object(), "an object");
  Named<Field> result;
  for (const auto& item : node_->items()) result.set(item.key(), child(item.value(), item.key()));
  return result;
}

size_t Field::size() const {
  require(is_list(), "a list");
  return node_->size();
}

Field Field::operator[](size_t index) const {
  return child(node_->at(index), fmt::format("[{}]", index));
}

std::vector<Field> Field::items() const {
  std::vector<Field> result;
  result.reserve(size());
  for (size_t i = 0; i < size(); ++i) result.push_back((*this)[i]);
  return result;
}

std::vector<Field> Field::items_at(std::string_view key) const {
  const std::optional<Field> list = find(key);
  return list ? list->items() : std::vector<Field>();
}

std::string Field::text() const {
  require(is_text(), "text");
  return node_->get<std::string>();
}

int64_t Field::integer() const {
  // Python and spreadsheets write 4 as 4.0.
  if (node_->is_number_float()) {
    const auto real = node_->get<double>();
    require(real == std::floor(real), "a whole number");
    require(std::abs(real) <= 0x1p53, "a smaller whole number");
    return static_cast<int64_t>(real);
  }
  require(node_->is_number(), "a whole number");
  require(
      !node_->is_number_unsigned() || node_->get<uint64_t>() <= std::numeric_limits<int64_t>::max(),
      "a smaller whole number");
  return node_->get<int64_t>();
}

double Field::number() const {
  if (is_text()) {
    const std::optional<double> special = number_of(parse_value(text()));
    if (special && !std::isfinite(*special)) return *special;
  }
  require(node_->is_number(), R"(a number, "nan", "inf" or "-inf")");
  return node_->get<double>();
}

Value Field::scalar() const {
  require(!node_->is_structured(), "a single value");
  if (node_->is_boolean()) return node_->get<bool>();
  if (node_->is_number_integer()) return integer();
  if (node_->is_number()) return number();
  if (is_text()) return text();
  return {};
}

Value Field::value() const { return is_list() ? Value(integers()) : scalar(); }

Shape Field::integers() const { return transformed(items(), &Field::integer); }
std::vector<std::string> Field::texts() const { return transformed(items(), &Field::text); }

Json::Json(std::unique_ptr<Node> node) : node_(std::move(node)) {}
Json::Json() : node_(std::make_unique<Node>()) {}
Json::Json(const Value& value) : node_(std::make_unique<Node>(node_of(value))) {}
Json::Json(Json&&) noexcept = default;
Json& Json::operator=(Json&&) noexcept = default;
Json::~Json() = default;

Json Json::object() { return Json(std::make_unique<Node>(Node::object())); }
Json Json::array() { return Json(std::make_unique<Node>(Node::array())); }

Json& Json::set(std::string_view key, Json value) {
  (*node_)[std::string(key)] = std::move(*value.node_);
  return *this;
}

Json& Json::add(Json value) {
  node_->push_back(std::move(*value.node_));
  return *this;
}

std::string Json::text() const {
  std::string out;
  write(*node_, 0, out);
  return out + "\n";
}

}  // namespace opsieve
