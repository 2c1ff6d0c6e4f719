#include "CmisPort.hh"

#include <sstream>
#include <string>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace Specline {

// A field is `-` where it is omitted. Octets have an `x` before them, since there may be none.
static std::string text(const OCTETSTRING &octets) { return std::string("x") + (const char *)oct2str(octets); }

static std::string text(const OBJID &id) {
  std::string dotted;
  for (int i = 0; i < id.size_of(); i++) dotted += (i ? "." : "") + std::to_string(id[i]);
  return dotted;
}

static std::string text(const CmisName &name) {
  std::string steps;
  for (int i = 0; i < name.size_of(); i++) steps += "/" + text(name[i].id()) + "=" + text(name[i].ber());
  return steps;
}

template <class T> static std::string text(const OPTIONAL<T> &field) { return field.ispresent() ? text(field()) : "-"; }

// Of a request, or of one of its further items.
template <class T> static std::string item(const T &item) {
  return std::string(" ") + CmisOperation::enum_to_str(item.operation()) + " " + text(item.id()) + " " + text(item.argument());
}

static OPTIONAL<OCTETSTRING> octets(const std::string &field) {
  if (field == "-") return OMIT_VALUE;
  return str2oct(field.c_str() + 1);
}

static OPTIONAL<OBJID> objid(const std::string &field) {
  if (field == "-") return OMIT_VALUE;
  std::istringstream arcs(field);
  OBJID::objid_element numbers[64];
  int count = 0;
  for (std::string arc; std::getline(arcs, arc, '.');) numbers[count++] = std::stoul(arc);
  return OBJID(count, numbers);
}

static CmisName name(const std::string &field) {
  std::istringstream steps(field.substr(1));
  CmisName name = NULL_VALUE;
  for (std::string id, ber; std::getline(steps, id, '=') && std::getline(steps, ber, '/');) {
    const int last = name.size_of();
    name[last] = CmisRdn(objid(id)(), octets(ber)());
  }
  return name;
}

void CmisPort::user_map(const char *, Map_Params &) {
  const sockaddr_un address = {AF_UNIX, "element"};
  const int link = socket(AF_UNIX, SOCK_STREAM, 0);
  if (connect(link, (const sockaddr *)&address, sizeof address) != 0) TTCN_error("no element");
  from = fdopen(link, "r");
  to = fdopen(dup(link), "w");
}

void CmisPort::user_unmap(const char *, Map_Params &) {
  fclose(from);
  fclose(to);
}

void CmisPort::outgoing_send(const CmisRequest &request) {
  std::string sent = text(request.objectClass()) + " " + text(request.instance()) + " " + text(request.superior()) + " " +
                     text(request.reference()) + item(request);
  for (int i = 0; i < request.more().size_of(); i++) sent += item(request.more()[i]);
  fprintf(to, "%s\n", sent.c_str());
  fflush(to);
  char *line = NULL;
  for (size_t size = 0; getline(&line, &size, from) > 1;) {
    std::string kind, first, id, information, last;
    std::istringstream(line) >> kind >> first >> id >> information >> last;
    if (kind == "event") {
      incoming_message(CmisEvent(objid(last)(), name(first), objid(id)(), octets(information)));
      continue;
    }
    CmisPart part;
    if (kind == "result") part.result() = CmisResult(name(first), octets(information));
    else part.refusal() = CmisError(first.c_str(), objid(id), octets(information));
    if (last == "more") incoming_message(part);
    else if (kind == "result") incoming_message(part.result());
    else incoming_message(part.refusal());
  }
  free(line);
}

}
