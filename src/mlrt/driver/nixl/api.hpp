#pragma once

// The part of NIXL 1.4's C interface that we use. Its wheel has no headers: the original is
// src/bindings/rust/wrapper.h, where each function's name starts with `nixl_capi_`.

#include <cstddef>
#include <cstdint>
#include <string>

namespace M::Nixl {

/// Every failure is negative.
enum class Status : int { Success = 0, InProgress = 1 };
enum class MemoryType : int { Dram = 0 };
enum class Operation : int { Read = 0, Write = 1 };
enum class ThreadSync : int { None = 0 };

struct AgentConfig {
  bool enable_progress_thread;
  bool enable_listen_thread;
  int listen_port;
  ThreadSync thread_sync;
  unsigned workers;
  std::uint64_t progress_delay_us;
  std::uint64_t listen_delay_us;
  bool capture_telemetry;
};

struct RawAgent;
struct Backend;
struct Params;
struct OptionalArguments;
struct RegistrationList;
struct TransferList;
struct Request;
struct NotificationMap;

class Api {
  /// A function of the library, whose type is that of what it initializes.
  struct Symbol {
    void* address;
    template <typename Function>
    operator Function*() const {  // NOLINT(google-explicit-constructor)
      return reinterpret_cast<Function*>(address);
    }
  };
  [[nodiscard]] Symbol find(const char* name) const;

  std::string path_;
  void* library_;  // Never closed: UCX leaves handlers of `fork` and `exit` behind.

 public:
  /// Throws Diagnostic E3480.
  explicit Api(const std::string& path);

  Status (*create_agent)(const char* name, const AgentConfig*,
                         RawAgent**) = find("create_configured_agent");
  Status (*destroy_agent)(RawAgent*) = find("destroy_agent");

  Status (*create_params)(Params**) = find("create_params");
  Status (*add_param)(Params*, const char* key, const char* value) = find("params_add");
  Status (*destroy_params)(Params*) = find("destroy_params");
  Status (*create_backend)(RawAgent*, const char* plugin, Params*,
                           Backend**) = find("create_backend");
  /// Frees only the handle. The backend itself is the agent's.
  Status (*destroy_backend)(Backend*) = find("destroy_backend");

  // The results of these two are the caller's to `free`.
  Status (*get_metadata)(RawAgent*, void** data, std::size_t* size) = find("get_local_md");
  Status (*load_metadata)(RawAgent*, const void* data, std::size_t size,
                          char** peer) = find("load_remote_md");
  Status (*invalidate_metadata)(RawAgent*, const char* peer) = find("invalidate_remote_md");

  Status (*create_registration_list)(MemoryType, RegistrationList**) = find("create_reg_dlist");
  Status (*add_registration)(RegistrationList*, std::uintptr_t address, std::size_t size,
                             std::uint64_t device, const void* metadata,
                             std::size_t metadata_size) = find("reg_dlist_add_desc");
  Status (*destroy_registration_list)(RegistrationList*) = find("destroy_reg_dlist");
  Status (*register_memory)(RawAgent*, RegistrationList*,
                            OptionalArguments*) = find("register_mem");
  Status (*deregister_memory)(RawAgent*, RegistrationList*,
                              OptionalArguments*) = find("deregister_mem");

  Status (*create_transfer_list)(MemoryType, TransferList**) = find("create_xfer_dlist");
  Status (*add_transfer)(TransferList*, std::uintptr_t address, std::size_t size,
                         std::uint64_t device) = find("xfer_dlist_add_desc");
  Status (*destroy_transfer_list)(TransferList*) = find("destroy_xfer_dlist");
  Status (*create_request)(RawAgent*, Operation, TransferList* local, TransferList* remote,
                           const char* peer, Request**,
                           OptionalArguments*) = find("create_xfer_req");
  Status (*post_request)(RawAgent*, Request*, OptionalArguments*) = find("post_xfer_req");
  Status (*request_status)(RawAgent*, Request*) = find("get_xfer_status");
  Status (*release_request)(RawAgent*, Request*) = find("release_xfer_req");
  Status (*destroy_request)(Request*) = find("destroy_xfer_req");

  Status (*notify)(RawAgent*, const char* peer, const void* data, std::size_t size,
                   OptionalArguments*) = find("gen_notif");
  Status (*create_notifications)(NotificationMap**) = find("create_notif_map");
  Status (*destroy_notifications)(NotificationMap*) = find("destroy_notif_map");
  Status (*get_notifications)(RawAgent*, NotificationMap*, OptionalArguments*) = find("get_notifs");
  Status (*count_senders)(NotificationMap*, std::size_t*) = find("notif_map_size");
  Status (*sender_at)(NotificationMap*, std::size_t index,
                      const char** peer) = find("notif_map_get_agent_at");
  Status (*count_messages)(NotificationMap*, const char* peer,
                           std::size_t*) = find("notif_map_get_notifs_size");
  Status (*message_at)(NotificationMap*, const char* peer, std::size_t index, const void** data,
                       std::size_t* size) = find("notif_map_get_notif");
};

}  // namespace M::Nixl
