"""`streamlit run app.py` starts the app from a checkout."""

import streamlit as st

from elicitation.ui import GUARDS, announcing, main

if __name__ == "__main__":  # As a plain script, which is how Streamlit's AppTest runs it.
    main()
else:
    app = st.App(main, middleware=GUARDS, lifespan=announcing)
