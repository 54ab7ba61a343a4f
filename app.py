"""The dashboard: `streamlit run app.py`."""

from pages.ui import main

main()
