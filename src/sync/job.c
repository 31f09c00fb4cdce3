#include "sync/job.h"

#include "record/line.h"

void job_prepare(struct job *job, const struct format *format, const struct reader *reader,
                 const struct layout *layout)
{
    if (job->decoder && job->format != format) {
        job->format->decoder_free(job->decoder);
        job->decoder = NULL;
    }
    if (!job->decoder)
        job->decoder = format->decoder_new();
    job->format = format;
    job->layout = layout;
    job->step = STEP_DEFERRED;
    format->decode(job->decoder, reader, &job->chunk);
}

void tally_add(struct tally *total, const struct tally *part)
{
    if (total->bad_records == 0 && part->bad_records) {
        total->first_bad_row = part->first_bad_row;
        total->first_problem.size = 0;
        buffer_append(&total->first_problem, buffer_view(&part->first_problem));
    }
    total->rows += part->rows;
    total->bad_records += part->bad_records;
}

static enum step decode_rows(struct job *job, size_t allowance)
{
    while (job->lines.size < JOB_ALLOWANCE) {
        struct row row = {0};
        enum step step = job->format->next(job->decoder, allowance, &row, &job->error);
        if (step != STEP_ITEM)
            return step;
        size_t size_before = job->lines.size;
        if (!line_write(&job->lines, job->layout, &row, &job->record, &job->error))
            return STEP_FAILED;
        job->tally.rows += job->lines.size > size_before;
        if (job->record.problems.size)
            tally_add(&job->tally, &(struct tally){0, 1, row.number, job->record.problems});
    }
    return STEP_DEFERRED;
}

static void run_pass(struct job *job, size_t allowance)
{
    job->lines.size = 0;
    job->tally.rows = job->tally.bad_records = 0;
    job->step = decode_rows(job, allowance);
}

void job_run(void *job, size_t worker)
{
    (void)worker;
    run_pass(job, JOB_ALLOWANCE);
}

void job_resume(struct job *job)
{
    run_pass(job, SIZE_MAX);
}

void job_trim(struct job *job)
{
    chunk_release(&job->chunk);
    buffer_recycle(&job->chunk.bytes, 4 * CHUNK_BYTES);
    buffer_recycle(&job->lines, 2 * JOB_ALLOWANCE);
    record_trim(&job->record);
    /* A decoder that was left in the middle may still hold an oversize block. */
    if (job->decoder && job->step != STEP_END) {
        job->format->decoder_free(job->decoder);
        job->decoder = NULL;
    }
}

void job_free(struct job *job)
{
    if (job->decoder)
        job->format->decoder_free(job->decoder);
    chunk_release(&job->chunk);
    buffer_free(&job->chunk.bytes);
    buffer_free(&job->lines);
    buffer_free(&job->tally.first_problem);
    record_free(&job->record);
}
