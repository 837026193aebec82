#include "generate.h"

#include "../../../micro/counts.h"
#include "../../drivers/convert.h"
#include "../../drivers/loop.h"

void pt_generate(const pt_tensor *to, pt_sequence *sequence, unsigned dtype, void *state) {
    const size_t most = PT_CHUNK_BYTES / pt_dtype_size(dtype);
    const ptrdiff_t size = (ptrdiff_t)pt_dtype_size(to->dtype);
    pt_chunk chunk;
    pt_loop loop;
    for (bool more = pt_loop_in_order(&loop, 1, &to); more; more = pt_loop_next(&loop)) {
        if (to->dtype == dtype && loop.step[0] == 1) {
            sequence(loop.count, loop.at[0], state);
            continue;
        }
        for (size_t done = 0; done < loop.count; done += most) {
            const size_t count = pt_min(loop.count - done, most);
            char *at = (char *)loop.at[0] + (ptrdiff_t)done * loop.step[0] * size;
            sequence(count, &chunk, state);
            pt_convert(count, at, to->dtype, loop.step[0], &chunk, dtype, 1);
        }
    }
}
