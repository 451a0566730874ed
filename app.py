"""`streamlit run app.py` starts the app from a checkout."""

from elicitation.ui import main

main(announce=True)
