CREATE OR REPLACE VIEW current_orders AS
SELECT document_id, document
FROM (
    SELECT document_id, document, operation,
           row_number() OVER (
               PARTITION BY document_id
               ORDER BY cluster_second DESC NULLS LAST,
                        cluster_step DESC NULLS LAST,
                        resume_token DESC NULLS LAST,
                        _sdc_record_hash
           ) AS recency
    FROM landing.cdc_events
    WHERE collection = 'orders'
      AND operation IN ('insert', 'update', 'replace', 'delete')
) AS events
WHERE recency = 1 AND operation <> 'delete';
