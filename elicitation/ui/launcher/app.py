import streamlit as st

from elicitation.ui import GUARDS, main

app = st.App(main, middleware=GUARDS)
