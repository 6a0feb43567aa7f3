from r4tings_recommender.cli import main

main()
