"""What the command runs. Streamlit reads its settings from the folder that holds the script."""
