"""What is shown: sentences, tables, cards, charts and the report. No Streamlit, and no SQL."""
