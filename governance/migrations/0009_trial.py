from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('governance', '0008_inbox_index'),
    ]

    operations = [
        migrations.CreateModel(
            name='Trial',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
            ],
            options={
                'managed': False,
                'default_permissions': (),
            },
        ),
    ]
