#include "io/snappy_pieces.h"

#include <snappy-sinksource.h>
#include <snappy.h>

namespace
{

class Pieces final : public snappy::Source
{
    snappy_pieces rest;

  public:
    explicit Pieces(snappy_pieces pieces) : rest(pieces)
    {
    }

    size_t Available() const override
    {
        return rest.size;
    }

    const char *Peek(size_t *size) override
    {
        return rest.peek(rest.context, size);
    }

    void Skip(size_t count) override
    {
        rest.size -= count;
        rest.consume(rest.context, count);
    }
};

} // namespace

bool snappy_pieces_inflate(snappy_pieces pieces, char *out)
{
    Pieces source(pieces);
    return snappy::RawUncompress(&source, out);
}
