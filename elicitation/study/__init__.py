"""One real job: tables in, scores, interviews, the store, findings and exports."""
