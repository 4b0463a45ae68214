// The tensors and the workspace, with a record of who last wrote each byte.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "adapters/ascendc/machine/causes.h"
#include "adapters/ascendc/machine/launch.h"

namespace opsieve::ascendc {

class GlobalMemory {
 public:
  // Keeps a copy of what the kernel may change.
  void open(const std::vector<Region>& regions, uint16_t poison);
  // Puts that copy back, for another run of the same launch.
  void restore();

  // As in the unified buffer. `offset` is from the tensor's address.
  bool read(const Global& tensor, int64_t offset, int64_t bytes, uint8_t* data, Shadow* shadow);
  void write(const Global& tensor, int64_t offset, int64_t bytes, const uint8_t* data,
             const Shadow* shadow);
  // Combines the data with what is there, atomically.
  void update(const Global& tensor, int64_t offset, int64_t bytes, const uint8_t* data,
              const Shadow* shadow, Op op, Type type);
  // The scalar unit writes back whole cache lines.
  void claim_cache_line(const Global& tensor);
  void check_bounds(const Global& tensor, int64_t bytes);
  uint8_t* workspace(bool of_user) const;

  // The first undefined byte of an output.
  std::optional<Report> check_outputs() const;
  // Whether a core read bytes that another then wrote, with no barrier between them.
  bool has_early_read() const { return has_early_read_; }
  std::vector<uint8_t> outputs() const;

 private:
  struct Stamp {
    Site site;
    int core;
    uint32_t time;
    Pipe pipe;
  };
  // Bytes with one history. The key of the map is where they begin.
  struct Piece {
    int64_t end;
    Stamp stamp;
    Shadow shadow = 0;
    bool is_atomic = false;
  };
  using Pieces = std::map<int64_t, Piece>;
  struct Area {
    const Region* region = nullptr;
    uint8_t* data = nullptr;
    // What some of the bytes held at the start. One that differs was written through a pointer.
    int64_t copy_begin = 0;
    std::vector<uint8_t> copy;
    Pieces writes;
    Pieces reads;
    std::map<int64_t, Stamp> cache_lines;
  };

  static Stamp present();
  static bool precedes(const Stamp& stamp);
  static Cause race(const Stamp& earlier, const char* of_pipes, const char* of_cores);
  static Pieces::iterator first_after(Pieces& pieces, int64_t begin);
  static void assign(Pieces& pieces, int64_t begin, const Piece& piece);
  static void read_unwritten(const Area& area, int64_t begin, int64_t end, uint8_t* data,
                             Shadow* shadow);
  Area& locate(const Global& tensor, int64_t offset, int64_t bytes, bool writes, int64_t& begin);
  bool fetch(Area& area, int64_t begin, int64_t bytes, uint8_t* data, Shadow* shadow, bool atomic);
  void store(Area& area, int64_t begin, int64_t bytes, const uint8_t* data, const Shadow* shadow,
             bool atomic);

  std::vector<Area> areas_;
  std::vector<uint8_t> sums_;
  std::vector<Shadow> shadows_;
  std::vector<Shadow> raced_;
  bool has_early_read_ = false;
};

}  // namespace opsieve::ascendc
