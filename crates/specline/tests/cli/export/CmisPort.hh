// A test port that hands each request to the tests' simulated element, as a line of text.
#include "Specline.hh"
#ifndef CmisPort_HH
#define CmisPort_HH

#include <cstdio>

namespace Specline {

class CmisPort : public CmisPort_BASE {
public:
  CmisPort(const char *name = NULL) : CmisPort_BASE(name) {}

protected:
  void user_map(const char *, Map_Params &);
  void user_unmap(const char *, Map_Params &);
  void outgoing_send(const CmisRequest &);

private:
  FILE *from, *to;
};

}

#endif
