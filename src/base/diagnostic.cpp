#include <mln/error.hpp>

#include <utility>

namespace Mln {
namespace {

std::string report(Severity severity, std::uint32_t number, const std::string& cause,
                   const std::string& location, const std::string& help) {
  std::string text =
      message("{}[E{}]: {}", severity == Severity::Error ? "error" : "warning", number, cause);
  if (!location.empty()) text += "\n --> " + location;
  if (!help.empty()) text += "\nhelp: " + help;
  return text;
}

}  // namespace

Diagnostic::Diagnostic(std::string domain, std::uint32_t number, std::string message,
                       std::string location, std::string help, Severity severity)
    : std::runtime_error(report(severity, number, message, location, help)),
      domain_(std::move(domain)),
      number_(number),
      code_(Mln::message("E{}", number)),
      message_(std::move(message)),
      location_(std::move(location)),
      help_(std::move(help)),
      severity_(severity) {}

Diagnostic Diagnostic::with_location(std::string location) const {
  return {domain_, number_, message_, std::move(location), help_, severity_};
}

Diagnostic Diagnostic::with_help(std::string help) const {
  return {domain_, number_, message_, location_, std::move(help), severity_};
}

Diagnostic Diagnostic::with_severity(Severity severity) const {
  return {domain_, number_, message_, location_, help_, severity};
}

}  // namespace Mln
